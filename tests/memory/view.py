"""Quick access to a record from Python: NumPy's own attributes take several microseconds each."""


class View:
    """The fields of an array's one record as attributes, which read and write the record itself."""

    def __init__(self, cells):
        members = vars(self)
        members["cells"] = {}
        for name in cells.dtype.names:
            field = cells[name]
            if field.dtype.names:
                members[name] = View(field) if field.ndim == 1 else [View(item) for item in field.T]
            elif field.ndim > 1:
                members[name] = field[0]
            else:
                members["cells"][name] = field

    def __getattr__(self, name):
        return self.cells[name].item()

    def __setattr__(self, name, value):
        self.cells[name][0] = value
