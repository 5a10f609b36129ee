"""How the first release's heads fill fields. Only its programs need this."""
