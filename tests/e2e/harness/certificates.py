"""Throwaway TLS certificates."""

import subprocess


def issue_certificates(folder):
    """Two authorities, and from the first a server's certificate for 127.0.0.1 and a client's."""

    def issue(name, *options):
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*command, *options], cwd=folder, capture_output=True, check=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca")
    issue("stranger")
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue("client", *signed)
    return folder
