# Installs what the checks need and the machine lacks. Sourced by .ci/run.

install_uv() {
    PATH="$PATH:$scratch/uv/bin"
    uv --version 2>/dev/null || python3 -m pip install --quiet --target "$scratch/uv" uv
}

install_programs() {
    local missing=()
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || command -v initdb >/dev/null || missing+=(postgresql)
    command -v chromium >/dev/null || missing+=(chromium)
    PATH="$PATH:/usr/sbin" command -v nginx >/dev/null || missing+=(nginx)
    command -v curl >/dev/null || missing+=(curl)
    command -v openssl >/dev/null || missing+=(openssl)
    if ((${#missing[@]})); then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}
