"""What a library's error means, where its own words would not tell a beginner."""

# By a part of the library's message.
_EXPLANATIONS = {
    "Can't call numpy() on Tensor that requires grad": (
        "A NumPy function, or `.numpy()`, was given a tensor that needs a gradient. NumPy cannot keep track of that, "
        "so use torch's own function: `torch.exp` for `np.exp`, and so on."
    ),
    "before Module.__init__() call": "A module's `__init__` has to begin with `super().__init__()`.",
    "a leaf Variable that requires grad is being used in an in-place operation": (
        "Weights may be changed in place only under `with torch.no_grad():`, as an optimiser's `step` does."
    ),
    "does not require grad and does not have a grad_fn": (
        "Autograd has no trail from this value back to the weights. `.item()`, `.detach()`, `torch.tensor(...)` and "
        "`torch.no_grad()` each cut it."
    ),
    "backward through the graph a second time": (
        "`backward` uses up the trail that it follows. Work out a new loss in each step, and go back from that alone."
    ),
    "optimizer got an empty parameter list": (
        "The optimiser found no weights. `parameters()` can be gone through only once, and has only what is an "
        "`nn.Parameter` or a layer."
    ),
    "index out of range in self": "An embedding was asked for a row that it lacks. Unlike a list, it has no row −1.",
}


def explanation_of(error_text: str) -> str:
    """A sentence or two on an error, or else an empty string."""
    return next((explanation for part, explanation in _EXPLANATIONS.items() if part in error_text), "")
