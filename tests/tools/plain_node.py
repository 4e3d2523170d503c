"""A plain v1 node on a Unix socket: it reads and lists, and its root is not registered."""
import socket
import struct
import sys

VALUES = {"/arm": None, "/arm/torque": b"7", "/arm/joint": b"up", "/arm/joint/angle": b"90"}
VALUE, NAME, PATH, POINT, ERROR, STATUS, FWD, FIELD = 1, 2, 6, 7, 8, 9, 15, 16


def tlv(kind, body):
    return struct.pack("<BBH", kind, 0, len(body)) + body


def nest(kind, *children):
    body = b"".join(children)
    return struct.pack("<BBH", kind, 0x40, len(body)) + body


def split(body):
    while body:
        kind, _, size = struct.unpack_from("<BBH", body)
        yield kind, body[4 : 4 + size]
        body = body[4 + size :]


def text_of(key):
    return "/" + key[1 : 1 + key[0]].decode() + text_of(key[1 + key[0] :]) if key else ""


def refusal(code):
    return tlv(VALUE, b"\1"), nest(STATUS, nest(ERROR, tlv(VALUE, struct.pack("<H", code))))


def read(path, field):
    if path not in VALUES:
        return refusal(0x20)
    names = [each.rpartition("/")[2] for each in VALUES if each.rpartition("/")[0] == path]
    children = [nest(POINT, tlv(NAME, name.encode())) for name in names]
    if field:
        is_listing = next(split(field))[1] == b"children"
        return (tlv(VALUE, b"\0"), nest(POINT, *children)) if is_listing else refusal(0x31)
    own = [tlv(VALUE, VALUES[path])] if VALUES[path] else []
    return tlv(VALUE, b"\0"), nest(POINT, *own, *children) if children else own[0]


listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
listener.listen()
while True:
    with listener.accept()[0] as client, client.makefile("rb") as stream:
        while length := stream.read(4):
            parts = list(split(stream.read(*struct.unpack("<I", length))[4:]))
            dst, src = [body for kind, body in parts if kind == PATH]
            answer = read(text_of(dst), dict(parts).get(FIELD))
            frame = nest(FWD, tlv(VALUE, b"\3"), tlv(PATH, src), tlv(PATH, dst), *answer)
            client.sendall(struct.pack("<I", len(frame)) + frame)
