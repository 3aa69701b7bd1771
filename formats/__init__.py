"""Readers that turn the files of other tools into domain facts."""
