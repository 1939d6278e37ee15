//! The SIMD level that every CPU of the build's target has. It is known at compile time, so nothing is dispatched.

cfg_select! {
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2") => {
        pub(super) type Baseline = fearless_simd::Sse2;

        #[inline(always)]
        pub(super) fn baseline() -> Baseline {
            fearless_simd::Level::baseline().as_sse2().expect("the target has SSE2")
        }
    }
    all(target_arch = "aarch64", target_feature = "neon") => {
        pub(super) type Baseline = fearless_simd::Neon;

        #[inline(always)]
        pub(super) fn baseline() -> Baseline {
            fearless_simd::Level::baseline().as_neon().expect("the target has Neon")
        }
    }
    all(target_arch = "wasm32", target_feature = "simd128") => {
        pub(super) type Baseline = fearless_simd::WasmSimd128;

        #[inline(always)]
        pub(super) fn baseline() -> Baseline {
            fearless_simd::Level::baseline().as_wasm_simd128().expect("the target has SIMD128")
        }
    }
    _ => {
        pub(super) type Baseline = fearless_simd::Fallback;

        #[inline(always)]
        pub(super) fn baseline() -> Baseline {
            Baseline::new()
        }
    }
}
