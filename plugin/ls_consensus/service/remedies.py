"""What to do when Label Studio cannot, or will not, call the service."""

import socket
from ipaddress import IPv4Address, IPv4Network, ip_address
from urllib.parse import urlsplit

from ls_consensus.studio.client import RefusedError

# Between them, these hold every range that Label Studio bans by default and that can lead to a machine.
_PRIVATE_IPV4 = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 "
    "192.168.0.0/16 198.18.0.0/15 224.0.0.0/3"
)
_PRIVATE_IPV6 = "::/8 2001::/32 2002::/16 fc00::/6"


def for_refusal(error: RefusedError, backend_url: str) -> str:
    """Explain why Label Studio did not accept a backend."""
    if error.status == 403:
        return f"Label Studio refuses to call {backend_url}, a private address. {for_block(backend_url)}"
    if "Successfully connected" in str(error):
        return (
            f"Label Studio reached {backend_url}, but what answers there does not know our password. Check "
            "the address, and run this command with the same LS_CONSENSUS_HOME as `serve`."
        )
    if "health check failed" in str(error) or "resolve" in str(error):
        return for_unreachable(backend_url)
    return str(error)


def for_unreachable(backend_url: str) -> str:
    if is_loopback(backend_url):
        elsewhere = (
            "If Label Studio runs in a container or on another machine, this address is its own: use "
            "`serve --host 0.0.0.0`, and give --backend-url a name that it can reach, such as "
            "http://host.docker.internal:9090."
        )
    else:
        elsewhere = "It needs `--host 0.0.0.0` to be reached from elsewhere. Check the name and the firewall."
    return f"Label Studio cannot reach {backend_url}. Check that `ls-consensus serve` is running. {elsewhere}"


def for_blocked_events(backend_url: str) -> str:
    return (
        "Label Studio's second block on private addresses stops its webhook, so new annotations wait for the "
        f"schedule or Start Training. {for_block(backend_url)}"
    )


def for_block(backend_url: str) -> str:
    """The narrowest setting that lifts both of Label Studio's blocks: this one address."""
    host = urlsplit(backend_url).hostname or ""
    try:
        address = IPv4Address(socket.gethostbyname(host))
    except (OSError, UnicodeError):
        return (
            "Run `ls-consensus check` with the IPv4 address that Label Studio finds for this name in "
            "--backend-url: it prints the settings that allow only that address."
        )
    numbered = "" if host == str(address) else f" Give the backend's address as {address}, not {host}."
    return (
        f"To allow {address} and keep every other private address blocked, restart Label Studio with these "
        f"settings, then run `ls-consensus connect`.{numbered if is_loopback(backend_url) else ''}\n"
        "LABEL_STUDIO_USE_DEFAULT_BANNED_SUBNETS=false\n"
        f"LABEL_STUDIO_USER_ADDITIONAL_BANNED_SUBNETS={','.join(banned_except(address))}"
    )


def banned_except(address: IPv4Address) -> list[str]:
    banned: list[IPv4Network] = []
    for network in map(IPv4Network, _PRIVATE_IPV4.split()):
        banned += sorted(network.address_exclude(IPv4Network(address))) if address in network else [network]
    return [*map(str, banned), *_PRIVATE_IPV6.split()]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
