"""Print the installed TensorBoard's plugins, as JSON."""

import json
import sys
from contextlib import redirect_stdout

from tfevents_py.errors import MissingExtraError, import_extra


def plugin_names() -> list[str]:
    """Return each plugin's `module.ClassName`, in TensorBoard's order."""
    # A plugin may print when it is imported.
    with redirect_stdout(sys.stderr):
        plugins = import_extra("tensorboard.default", "board").get_plugins()
    kinds = [plugin if isinstance(plugin, type) else type(plugin) for plugin in plugins]
    return [f"{kind.__module__}.{kind.__name__}" for kind in kinds]


if __name__ == "__main__":
    try:
        print(json.dumps({"plugins": plugin_names()}))
    except MissingExtraError as error:
        sys.exit(f"Error: {error}")
