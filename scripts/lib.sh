# shellcheck shell=bash
# What the scripts share. Source it; it leaves the working directory alone.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# Prints the comment at the top of the calling script, and exits with the given status.
usage() {
  sed -n '/^# shellcheck/q; 2,$s/^# \{0,1\}//p' "$0"
  exit "$1"
}

# Prints the addresses from which this machine gets Debian 12.
debian_mirrors() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
    awk '$1 ~ /^(bookworm|stable|oldstable)$/ && $2 == "main" && !seen[$3]++ { print $3 }'
}

# install_npm_packages DIRECTORY: what its lock file names, unless that is done.
install_npm_packages() {
  [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] || npm ci --silent --ignore-scripts --prefix "$1"
}

# build_dir PRESET
build_dir() {
  case $1 in
    release) echo "$root/build" ;;
    debug | asan | tsan) echo "$root/build-$1" ;;
    *) die "unknown preset '$1'; choose release, debug, asan or tsan" ;;
  esac
}

# build PRESET TARGET [CMAKE_OPTION...]
build() (
  cd "$root" || exit
  cmake --preset "$1" --log-level=WARNING "${@:3}" >/dev/null || exit
  # Ninja's own choice is two jobs more, and the largest files take most of a gigabyte each.
  cmake --build --preset "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
)

# Makes LOCKSTEP_BINARY the absolute path of the server. Unless it was set, that is a fresh `build "$@"`.
provide_server() {
  if [[ -z ${LOCKSTEP_BINARY:-} ]]; then
    LOCKSTEP_BINARY=$(build_dir "$1")/lockstep
    "$root/scripts/install" build
    build "$@"
  fi
  [[ -f $LOCKSTEP_BINARY && -x $LOCKSTEP_BINARY ]] || die "$LOCKSTEP_BINARY is not a program"
  LOCKSTEP_BINARY=$(realpath "$LOCKSTEP_BINARY")
  export LOCKSTEP_BINARY
}
