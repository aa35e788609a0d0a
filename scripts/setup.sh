# Sourced by run and test: gets the system libraries and uv, and sets $uv.

root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
window_packages=(
    libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libfontconfig1 libdbus-1-3
    libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-liberation
)

has_display() {
    [[ "$(uname)" != Linux || -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]]
}

is_installed() {
    # Newer releases add t64 to some names.
    [[ "$(dpkg-query -W -f='${Status}\n' "$1" "$1t64" 2>/dev/null)" == *"ok installed"* ]]
}

# Does nothing on systems other than Debian and Ubuntu: the program then names what it lacks.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() as_root=() package answer
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        echo "backvalley needs these system packages: ${missing[*]}" >&2
        read -r -p "Install them with sudo apt-get? [y/N] " answer || answer=n
        if [[ "$answer" != [yY]* ]]; then
            echo "Going on without them. To install: sudo apt-get install ${missing[*]}" >&2
            return 0
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

find_uv() {
    uv=uv
    "$uv" --version >/dev/null 2>&1 && return
    uv="$root/.tools/bin/uv"
    [[ -x "$uv" ]] && return
    python3 -c "import ensurepip" 2>/dev/null || install_packages python3-venv
    python3 -m venv "$root/.tools"
    "$root/.tools/bin/pip" install --quiet uv >&2
}
