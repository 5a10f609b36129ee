"""What might people send, for a type that has no examples yet?"""

import dspy


class WriteExamples(dspy.Signature):
    """Write eight different inputs that belong to the target type, and to none of the other types. \
Write them as real people would, some terse and some wordy, and do not merely repeat the type's name."""

    types: str = dspy.InputField()
    target: str = dspy.InputField()
    examples: list[str] = dspy.OutputField()
