//! Loops that use the widest vector instructions of the processor that they run on.
//!
//! Rust never fuses or reorders operations on floats, so every processor gives the same bits.

/// Runs `work`, which must be `#[inline(always)]` to gain anything.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512vbmi2+bmi1+bmi2",
    "x86_64+avx2+bmi1+bmi2",
))]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
pub fn map<A: Copy, T: Clone + Default>(values: &[A], change: impl Fn(A) -> T) -> Vec<T> {
    let mut results = vec![T::default(); values.len()];
    map_into(&mut results, values, change);
    results
}

#[inline]
pub fn map_into<A: Copy, T>(results: &mut [T], values: &[A], change: impl Fn(A) -> T) {
    vectorised(
        #[inline(always)]
        move || {
            for (result, &value) in results.iter_mut().zip(values) {
                *result = change(value);
            }
        },
    );
}

/// Either side may be a constant.
#[inline]
pub fn zip<A: Copy, B: Copy, T: Clone + Default>(
    left: &[A],
    right: &[B],
    join: impl Fn(A, B) -> T,
) -> Vec<T> {
    match (left, right) {
        (_, &[b]) => map(left, move |a| join(a, b)),
        (&[a], _) => map(right, move |b| join(a, b)),
        _ => {
            let mut all = vec![T::default(); left.len()];
            let results = &mut all[..];
            vectorised(
                #[inline(always)]
                move || {
                    for (result, (&a, &b)) in results.iter_mut().zip(left.iter().zip(right)) {
                        *result = join(a, b);
                    }
                },
            );
            all
        }
    }
}

#[inline]
pub fn fold<A: Copy, T>(values: &[A], first: T, join: impl Fn(T, A) -> T) -> T {
    vectorised(
        #[inline(always)]
        move || {
            let mut result = first;
            for &value in values {
                result = join(result, value);
            }
            result
        },
    )
}
