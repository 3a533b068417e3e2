# Installs what the checks need and the machine lacks. Sourced by .ci/run.

install_tools() {
    PATH="$PATH:$(printf '%s:' /usr/lib/postgresql/*/bin)$scratch/uv/bin"  # Debian keeps the server off PATH.
    local missing=()
    command -v initdb >/dev/null || missing+=(postgresql)
    command -v chromium >/dev/null || missing+=(chromium)
    if ((${#missing[@]})); then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
        PATH="$PATH:$(echo /usr/lib/postgresql/*/bin)"
    fi
    uv --version 2>/dev/null || python3 -m pip install --quiet --target "$scratch/uv" uv
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}
