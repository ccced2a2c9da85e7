"""The catalogue of conjugate pairs, and the proof that a variable and its children form one."""
