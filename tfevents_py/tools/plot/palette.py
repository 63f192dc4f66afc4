"""The colours of figures and reports."""

# Okabe and Ito's, which stay distinct for colour-blind readers, less the yellow.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
