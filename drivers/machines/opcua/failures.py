"""What an OPC UA server's status codes mean for the user."""

from asyncua import ua

from chromaloop.drivers.errors import DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.machines.opcua.options import OpcuaOptions

_NO_NODE = "it has no such node. Check the map, and that the PLC exposes the variable"
_WRONG_TYPE = "the node's type or length has changed. Check the PLC's program"
_REFUSALS = {
    "BadNodeIdUnknown": _NO_NODE,
    "BadNodeIdInvalid": _NO_NODE,
    "BadAttributeIdInvalid": "the node is not a variable. Check the map",
    "BadNotReadable": "it may not be read. Allow that in the PLC",
    "BadNotWritable": "it is read-only. Make it writable in the PLC",
    "BadUserAccessDenied": "this user has no right to. Check username, and its rights in the PLC",
    "BadTypeMismatch": _WRONG_TYPE,
    "BadIndexRangeNoData": _WRONG_TYPE,
    "BadOutOfRange": "it does not accept the value. Check the map's scales",
    "BadInvalidState": "it does not allow that now. Check that remote moves are allowed",
    "BadDeviceFailure": "it reports a failure. Look for a fault at its console",
    **dict.fromkeys(
        ("BadWriteNotSupported", "BadIndexRangeInvalid"),
        "it cannot take part of an array. In the map, name each element with {unit} and {zone}",
    ),
}
# From a server that stands between us and the PLC, and has lost it.
_UNREACHED = (
    *("BadTimeout", "BadRequestTimeout", "BadCommunicationError", "BadNoCommunication"),
    *("BadNotConnected", "BadServerNotConnected", "BadServerHalted", "BadShutdown"),
)
_LOGIN = ("BadUserAccessDenied", "BadIdentityTokenRejected", "BadIdentityTokenInvalid")


def is_refusal(status: ua.StatusCode) -> bool:
    return status.name in _REFUSALS


def node_failure(device: str, verb: str, node: str, status: ua.StatusCode) -> DeviceError:
    """The error for a status that is not good. It is a `LinkError` if a write may yet be made."""
    if status.name in _UNREACHED or (verb == "write" and not status.is_bad()):
        return LinkError(
            f"{device} is not sure to reach {node} ({status.name}). Check that the PLC is running."
        )
    reason = _REFUSALS.get(status.name, "the PLC does not vouch for it. Look at its diagnostics")
    return DeviceError(f"{device} refused to {verb} {node} ({status.name}): {reason}.")


def login_failure(device: str, options: OpcuaOptions, status: ua.StatusCode) -> DeviceError:
    name = status.name
    if name in _LOGIN and options.username:
        problem = f"refuses the user {options.username} ({name}). Check username and the password"
        problem += f" in {options.password_file}"
    elif name in _LOGIN:
        problem = f"wants a login ({name}). Give username and password_file"
    elif name == "BadCertificateTimeInvalid":
        problem = f"finds {options.cert_file} out of date or not yet valid ({name}). Set the PLC's "
        problem += "clock, or look at the dates with `chromaloop certificates`"
    elif name.startswith("BadCertificate") or name == "BadSecurityChecksFailed":
        problem = f"does not trust the station's certificate ({name}). {trust_remedy(options)}"
    else:
        return LinkError(f"{device} opens no session ({name}). Look at the PLC's diagnostics.")
    return WrongDeviceError(f"{device} {problem}.")


def trust_remedy(options: OpcuaOptions) -> str:
    return f"Add {options.cert_file} to the PLC's trusted clients, and check the PLC's clock"
