"""Checks what a billing ticket asks for, so that a reviewer can decide. No money moves here."""
