// Written by `phalanx archive`.
&[
    Archived::new("sandbox", 1, include_bytes!("1.wasm.gz")),
]
