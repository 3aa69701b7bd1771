"""The event that an agent gives a hook."""


class Payload:
    """A JSON object, in which a field of the wrong type reads as missing."""

    def __init__(self, value: object) -> None:
        self._fields = value if isinstance(value, dict) else {}

    def __getitem__(self, name: str) -> "Payload":
        return Payload(self._fields.get(name))

    def text(self, name: str) -> str | None:
        value = self._fields.get(name)
        return value if isinstance(value, str) and value.strip() else None

    def amount(self, name: str) -> float | None:
        value = self._fields.get(name)
        return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53 else None

    def raw(self, name: str) -> object:
        return self._fields.get(name)

    def has(self, *names: str) -> bool:
        return any(self._fields.get(name) for name in names)

    def names(self, *names: str) -> bool:
        return any(isinstance(self._fields.get(name), str) for name in names)

    def is_blank(self, name: str) -> bool:
        return bool(self._fields.get(name, {}) == {})
