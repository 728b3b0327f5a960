def at_call(patch, owner, name, number, action):
    """Do the action before the call with this number. Returns a list that grows with each call."""
    real, calls = getattr(owner, name), []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == number:
            action()
        return real(*arguments)

    patch.setattr(owner, name, counted)
    return calls
