"""What each cue adds to a mention's score. benchmarks/fit_cue_weights.py refits these."""

# Between these scores a mention is in doubt. Below, it does not block; from the upper one, it does.
NAME_DOUBT, FILE_DOUBT = (-2.3, 1.3), (-1.5, 2.4)

NAME_WEIGHTS = {
    "after:declared_kind": -2.4, "after:elsewhere": 4.1, "after:from_library": -2.7, "after:instance": 2.7,
    "after:kind": 3.7, "after:made": -8.0, "after:member": -3.2, "after:owner": -3.1, "after:provided": 2.9,
    "as_type": 2.4, "bare": -1.1, "base": -2.4, "before:compared": -8.5, "before:consumed": 3.4,
    "before:definite": -1.6, "before:determined": 3.1, "before:imperative": -2.7, "before:indefinite": -4.3,
    "before:made": -8.0, "before:making_sentence": 0.1, "before:member_list": -3.7, "before:ours": 5.0,
    "before:perhaps_made": -3.7, "before:private": -3.9, "before:use_verb": -1.9, "before:used": 1.7,
    "before:vendors": -3.5, "c_type": 3.1, "called": 1.0, "camel_type": 2.0, "constructed": -2.8,
    "consumes_declared": -1.5, "domain_word": 1.5, "error_type": -1.9, "function": -0.4, "generic": -6.7,
    "generic_word": -1.4, "implemented": 6.0, "imported": 0.8, "in_code": -0.1, "in_task_id": 0.5,
    "in_title_case": -3.5, "inside_span": 0.5, "member": -2.4, "often_named": 2.2, "overridden": -4.2,
    "own_file": -4.8, "own_import": 5.1, "package_tour": -0.5, "parameter": -4.3, "plain_word": -5.8,
    "qualified": 1.6, "section:aside": -8.3, "section:background": -2.3, "section:files": -0.1,
    "section:makes": -5.0, "section:needs": 2.0, "section:reference": -2.0, "sentence:aside": -9.9,
    "sentence_start": -3.9, "static_receiver": -0.4, "test_name": -6.9, "ticked": 0.1,
    "with_signature": -3.0, "word_type": -2.6,
}  # fmt: skip
FILE_WEIGHTS = {
    "after:changed": 1.6, "after:consulted": -4.2, "after:ordered": 2.8, "after:untouched": -7.9,
    "base": 0.5, "before:changed": 2.7, "before:changed_directly": 0.8, "before:consulted": -3.9,
    "before:done": -8.0, "before:forbidden": -8.2, "before:located": 0.2, "before:sourced": -3.6,
    "before:symptom": -5.5, "code_caption": 2.5, "file": 1.5, "folder": -1.5, "in_code": -5.0,
    "in_diff": 5.0, "partial_path": -1.2, "scope_declared": -4.4, "section:aside": -6.0,
    "section:background": -1.5, "section:files": -0.6, "section:reference": -5.6, "sentence:aside": -7.8,
}  # fmt: skip
