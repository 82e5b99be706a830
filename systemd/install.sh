#!/usr/bin/env bash
# Install or upgrade teasort as a service on 64-bit Raspberry Pi OS:  sudo systemd/install.sh
# It can be run again at any time, and never changes an existing configuration.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=/opt/teasort
config=/etc/teasort/teasort.toml
state=/var/lib/teasort

[[ $EUID == 0 ]] || { echo "Run this with sudo." >&2; exit 1; }
[[ $(getconf LONG_BIT) == 64 ]] || { echo "teasort needs the 64-bit system." >&2; exit 1; }

apt-get update -qq
packages=(python3-venv python3-numpy)
for package in python3-picamera2 python3-lgpio; do
    if apt-cache show "$package" &>/dev/null; then
        packages+=("$package")
    else
        echo "apt has no $package: is this Raspberry Pi OS? Going on without it." >&2
    fi
done
apt-get install -y -qq --no-install-recommends "${packages[@]}"

# picamera2 is compiled against the system's numpy, so pip must not put another in front of it.
numpy=$(/usr/bin/python3 -I -c 'import numpy; print(numpy.__version__)')
/usr/bin/python3 -m venv --system-site-packages "$venv"
# A copy, so that the build leaves none of root's files in the checkout.
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
cp -r "$checkout"/{pyproject.toml,README.md,device,trainer,models} "$source"
"$venv/bin/pip" install -q "numpy==$numpy" "$source"

groupadd -f --system gpio
id teasort &>/dev/null || useradd --system --user-group --home-dir "$state" --shell /usr/sbin/nologin teasort
usermod -aG video,gpio,dialout teasort
install -d -o teasort -g teasort -m 2775 "$state" "$state/models" "$state/incoming"
[[ -z ${SUDO_USER:-} ]] || usermod -aG teasort "$SUDO_USER"  # for lots, reports, test pulses and models
ln -sf "$venv/bin/teasort" /usr/local/bin/teasort
install -D -m 644 "$checkout/systemd/teasort.service" /etc/systemd/system/teasort.service
[[ -e $config ]] || install -D -m 644 "$checkout/systemd/teasort.toml" "$config"

if [[ -d /run/systemd/system ]]; then
    systemctl daemon-reload
    systemctl try-restart teasort
fi
cat <<DONE
Installed. On a new line the service stays off, since the example's pins are not yours. Next:
  1. Log in again, and put your camera and pins in $config.
  2. Follow docs/commissioning.md.
DONE
