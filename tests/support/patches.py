def at_call(patch, owner, name, number, action, *, after=False):
    """Do the action before the call with this number, or after it.

    Returns a list that grows with each call.
    """
    real, calls = getattr(owner, name), []

    def counted(*arguments):
        calls.append(None)
        is_the_call = len(calls) == number
        if is_the_call and not after:
            action()
        result = real(*arguments)
        if is_the_call and after:
            action()
        return result

    patch.setattr(owner, name, counted)
    return calls
