"""What differs between agent clients: payloads in, answers out, registration."""
