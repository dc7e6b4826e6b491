"""The station's own certificate and key, and how a certificate is shown to a person."""

import os
import socket
import uuid
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from chromaloop.config.errors import InputError
from chromaloop.config.saving import make_folder, save_bytes
from chromaloop.config.text import only_printable, read_bytes
from chromaloop.drivers.machines.opcua.options import OpcuaOptions

_VALID_DAYS = 3650
_TIME = "%Y-%m-%d %H:%M UTC"
_LONGEST_FILE_BYTES = 64 * 1024
_PEM_MARK = b"-----BEGIN"
_MAKE_ANEW = "or remove cert_file's and key_file's files and run `chromaloop certificates`"


@dataclass(frozen=True)
class Description:
    subject: str
    valid_from: str
    valid_until: str
    sha256: str
    sha1: str  # the thumbprint that Windows and most PLC tools show

    @classmethod
    def of(cls, certificate: x509.Certificate) -> Self:
        return cls(
            only_printable(certificate.subject.rfc4514_string()),
            f"{certificate.not_valid_before_utc:{_TIME}}",
            f"{certificate.not_valid_after_utc:{_TIME}}",
            certificate.fingerprint(hashes.SHA256()).hex(),
            certificate.fingerprint(hashes.SHA1()).hex(),
        )


class Identity(NamedTuple):
    certificate: x509.Certificate
    key: RSAPrivateKey
    uri: str  # of the application that they stand for


def make_identity(options: OpcuaOptions) -> bool:
    """Makes a certificate, and a key that only its owner can read, unless either exists."""
    if any(map(os.path.lexists, (options.cert_file, options.key_file))):
        return False
    key, host = cert_gen.generate_private_key(), socket.gethostname().encode("idna").decode()
    names = [x509.UniformResourceIdentifier(f"urn:chromaloop:{uuid.uuid4()}"), x509.DNSName(host)]
    uses = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    certificate = cert_gen.generate_self_signed_app_certificate(
        key, f"Chromaloop on {host}"[:64], {}, names, uses, _VALID_DAYS
    )
    make_folder(options.key_file.parent)
    make_folder(options.cert_file.parent)
    try:
        with open(options.key_file, "xb", opener=_for_owner_only) as file:
            file.write(cert_gen.dump_private_key_as_pem(key))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        text = f"{options.key_file}: cannot be made ({error.strerror}). Correct key_file."
        raise InputError(text) from None
    encoding = Encoding.PEM if options.cert_file.suffix.lower() == ".pem" else Encoding.DER
    save_bytes(options.cert_file, certificate.public_bytes(encoding))
    return True


def _for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def load_identity(options: OpcuaOptions) -> Identity:
    """Reads the two files, each of which may be PEM or DER."""
    if not any(map(os.path.lexists, (options.cert_file, options.key_file))):
        raise InputError(
            f"the station has no certificate at {options.cert_file}. "
            "Run `chromaloop certificates` on the station file to make one."
        )
    certificate, uri = _certificate(options.cert_file)
    key = _key(options.key_file, _read(options.key_file))
    if key.public_key() != certificate.public_key():
        raise InputError(
            f"{options.key_file} is not the key of {options.cert_file}. "
            f"Put the matching pair in place, {_MAKE_ANEW}."
        )
    return Identity(certificate, key, uri)


def _read(path: Path) -> bytes:
    if not os.path.lexists(path):
        raise InputError(f"{path} is missing. Put it back, {_MAKE_ANEW}.")
    return read_bytes(path, _LONGEST_FILE_BYTES)


def _certificate(path: Path) -> tuple[x509.Certificate, str]:
    data = _read(path)
    load = x509.load_pem_x509_certificate if _PEM_MARK in data else x509.load_der_x509_certificate
    try:
        certificate = load(data)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return certificate, names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except (ValueError, IndexError, x509.ExtensionNotFound):
        raise InputError(
            f"{path} is not a certificate with an application URI. Give one, {_MAKE_ANEW}."
        ) from None


@lru_cache(1)  # validating a key would be most of a reconnection's time
def _key(path: Path, data: bytes) -> RSAPrivateKey:
    is_pem = _PEM_MARK in data
    load = serialization.load_pem_private_key if is_pem else serialization.load_der_private_key
    try:
        key = load(data, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise InputError(f"{path} is not an RSA key without a passphrase. Give one, {_MAKE_ANEW}.")
    return key
