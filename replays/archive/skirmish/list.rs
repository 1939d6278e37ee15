// Written by `phalanx archive`.
&[
    Archived::new("skirmish", 1, include_bytes!("1.wasm.gz")),
]
