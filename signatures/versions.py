"""Every released version of each built-in Signature, oldest first.

A saved program names the version that it was compiled with and is loaded with that one. To improve a
Signature, append a new class and keep the old one as it is.
"""

import dspy

from adjudge.signatures.choose import ChooseType, ChooseTypes
from adjudge.signatures.fill import FillFields
from adjudge.signatures.finished import JudgeFinished, JudgeWait
from adjudge.signatures.instructions import ExtractInstructions, ReadMessage
from adjudge.signatures.readiness import AssessReadiness, JudgeReadiness

VERSIONS: dict[str, list[type[dspy.Signature]]] = {
    "choose_type": [ChooseType],
    "choose_types": [ChooseTypes],
    "fill_fields": [FillFields],
    "assess_readiness": [AssessReadiness, JudgeReadiness],
    "extract_instructions": [ExtractInstructions, ReadMessage],
    "judge_finished": [JudgeFinished, JudgeWait],
}
