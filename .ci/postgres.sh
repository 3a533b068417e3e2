# A throw-away PostgreSQL server on a free port of loopback. Sourced by .ci/run.

cluster="$scratch/postgres"

start_postgres() {
    local port
    PATH="$PATH$(printf ':%s' /usr/lib/postgresql/*/bin)"  # Debian keeps the server off PATH.
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    mkdir "$cluster"
    ((EUID != 0)) || chown nobody "$cluster"
    on_cluster initdb --username tracker --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null
    on_cluster pg_ctl start --silent --log "$cluster/log" \
        --options "-h 127.0.0.1 -p $port -k '' -c fsync=off -c full_page_writes=off"
    export TRACKER_TEST_POSTGRES_URL="postgresql://tracker@127.0.0.1:$port/postgres"
}

stop_postgres() {
    [[ ! -e "$cluster/postmaster.pid" ]] || on_cluster pg_ctl stop --silent --mode immediate
}

on_cluster() {
    local program=("$(command -v "$1")" "${@:2}" --pgdata "$cluster")
    ((EUID != 0)) || program=(runuser -u nobody -- "${program[@]}")  # The server refuses to run as root.
    (cd "$cluster" && "${program[@]}")
}
