# Sourced by the other scripts. Paddle has no build for the newest Python, so uv finds or fetches one.
cd "$(dirname "$0")/.."
if [ ! -x .venv-uv/bin/uv ]; then
  python3 -m venv .venv-uv
  .venv-uv/bin/pip install -q uv
fi

# install_packages DIRECTORY PYTHON_VERSION REQUIREMENT...
install_packages() {
  directory=$1 version=$2
  shift 2
  # pyenv, if present, would hide every Python but the one in .python-version.
  [ -x "$directory/bin/pip" ] ||
    PYENV_VERSION=$version .venv-uv/bin/uv venv -q --seed --allow-existing --python "$version" "$directory"
  "$directory/bin/pip" install -q "$@"
}
