# Source this file from ~/.bashrc or ~/.zshrc, with cadastre on the PATH.
eval "$(cadastre completion)"
