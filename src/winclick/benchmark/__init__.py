"""Measuring grounders on labelled screenshots."""
