# Arithmetic, bit streams and the rules, on which all the rest is built.
