"""A real kube-apiserver and etcd on loopback. No controller or kubelet runs, so no pod starts."""

import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from tenacity import Retrying, stop_after_delay, wait_fixed


@contextmanager
def running_api_server(folder):
    """A function that runs kubectl against it, as an administrator."""
    clients, peers, port = _free_ports(3)
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    pem = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL)
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(*pem, serialization.NoEncryption())
    (folder / "account.key").write_bytes(key)
    (folder / "kubeconfig").touch()
    etcd = f"""etcd --listen-client-urls=http://127.0.0.1:{clients}
        --advertise-client-urls=http://127.0.0.1:{clients} --listen-peer-urls=http://127.0.0.1:{peers}"""
    server = f"""kube-apiserver --etcd-servers=http://127.0.0.1:{clients} --secure-port={port}
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
        --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC
        --service-account-key-file=account.key --service-account-signing-key-file=account.key
        --service-account-issuer=https://127.0.0.1:{port}"""
    # Its own kubeconfig, so that no command can reach the developer's real cluster.
    client = f"""kubectl --kubeconfig=kubeconfig --cache-dir=cache --server=https://127.0.0.1:{port}
        --certificate-authority=certs/apiserver.crt --token={token} --namespace=kubeflow"""

    def kubectl(*arguments, text=None, check=True):
        command = [*client.split(), *arguments]
        result = subprocess.run(command, input=text, cwd=folder, capture_output=True, text=True)
        assert not (check and result.returncode), f"{result.stderr}\nThe servers' log is in {folder}."
        return result

    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in (etcd, server):
            process = subprocess.Popen(command.split(), cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
        Retrying(stop=stop_after_delay(180), wait=wait_fixed(1), reraise=True)(
            kubectl, "get", "--raw=/readyz"
        )
        yield kubectl


def _free_ports(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]
