# What goes over the wire: inputs, snapshots, and what each client is told of.
