"""A TCP proxy on loopback that counts, cuts and stalls what a server sends."""

import contextlib
import socket
import threading


def _hang_up(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Listens on `port` and forwards to `target_port`, which may be changed for a failover.

    With `targets_in_turn` it is a load balancer. `received` counts the bytes passed to clients,
    and `connections` those accepted.
    """

    def __init__(self, target_port, host="127.0.0.1"):
        self.target_port = target_port
        self.targets_in_turn = []
        self.received = 0
        self.connections = 0
        self.cuts = 0
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, 0), family=family)
        self.port = self._listener.getsockname()[1]
        self._lock = threading.Lock()
        self._open = set()
        self._flowing = threading.Event()
        self._flowing.set()
        self._trigger = None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Drop the present connections. New ones work."""
        with self._lock:
            self.cuts += 1
            _hang_up(*self._open)

    def cut_after(self, count):
        """Cut once, after exactly `count` more bytes."""
        with self._lock:
            self._trigger = (self.received + count, self.cut)

    def stall(self):
        """Pass nothing on to clients, old or new, and keep their connections open."""
        self._flowing.clear()

    def stall_after(self, count):
        with self._lock:
            self._trigger = (self.received + count, self.stall)

    @property
    def stalled(self):
        return not self._flowing.is_set()

    def resume(self):
        self._flowing.set()

    def close(self):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()
        self.resume()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.targets_in_turn:
                    turn = self.connections % len(self.targets_in_turn)
                    self.target_port = self.targets_in_turn[turn]
                self.connections += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with client, socket.socket() as server, contextlib.suppress(OSError):
            server.connect(("127.0.0.1", self.target_port))
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                self._open |= {client, server}
            upward = threading.Thread(
                target=self._pump, args=(client, server, socket.socket.sendall)
            )
            upward.daemon = True
            upward.start()
            self._pump(server, client, self._send_down)
            upward.join()
            with self._lock:
                self._open -= {client, server}

    def _pump(self, source, sink, send):
        with contextlib.suppress(OSError):
            while data := source.recv(2**18):
                send(sink, data)
        self._flowing.wait()
        _hang_up(source, sink)

    def _send_down(self, client, data):
        while data:
            self._flowing.wait()
            size, action = len(data), None
            with self._lock:
                if self._trigger and self.received + size >= self._trigger[0]:
                    size, action = self._trigger[0] - self.received, self._trigger[1]
                    self._trigger = None
                self.received += size
            try:
                client.sendall(data[:size])
            finally:
                if action:
                    action()
            data = data[size:]
