//! What a back end provides.
//!
//! # Safety
//! Every method needs a CPU that supports the back end, and is `#[inline(always)]`. Pointers need
//! only the alignment of one element.

/// The vector types of one back end.
pub trait Isa {
    type F64: Sortable;
    type F32: Lanes<Element = f32>;
}

/// A vector that can be filtered. In a mask, bit `i` stands for lane `i`, and higher bits are clear.
pub trait Lanes: Copy {
    type Element: Copy;
    const COUNT: usize;

    unsafe fn splat(value: Self::Element) -> Self;

    /// Reads `COUNT` elements.
    unsafe fn load(from: *const Self::Element) -> Self;

    /// The lanes that are less than `limit`.
    unsafe fn below(self, limit: Self) -> u32;

    /// The lanes that are not in `low..=high`, which NaN never is.
    unsafe fn outside(self, low: Self, high: Self) -> u32;

    /// Writes the lanes in `mask` side by side, as `f64`. It may write anything after them, up to
    /// `COUNT` values in all: compressing in a register and storing it whole is ten times faster on
    /// some CPUs than a compressing store.
    unsafe fn pack(self, mask: u32, to: *mut f64);
}

/// A vector that a sorting network can run on, laid out in memory as its lanes. `flip` and `bit` are constants below `COUNT`.
pub trait Sortable: Lanes<Element = f64> {
    /// The lesser and the greater in each lane.
    unsafe fn order(self, other: Self) -> (Self, Self);

    /// Lane `i` gets lane `i ^ flip`.
    unsafe fn exchange(self, flip: usize) -> Self;

    /// Lane `i` comes from `other` if `i & bit` is set.
    unsafe fn blend(self, other: Self, bit: usize) -> Self;
}

/// For each of `MASKS` masks, the shuffle that moves its lanes to the front. A lane is `parts`
/// adjacent entries of the shuffle.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub const fn packing_table<const MASKS: usize, const ENTRIES: usize>() -> [[u8; ENTRIES]; MASKS] {
    let parts = ENTRIES / MASKS.ilog2() as usize;
    let mut table = [[0; ENTRIES]; MASKS];
    let mut mask = 0;
    while mask < MASKS {
        let (mut from, mut to) = (0, 0);
        while from < ENTRIES {
            if mask >> (from / parts) & 1 == 1 {
                table[mask][to] = from as u8;
                to += 1;
            }
            from += 1;
        }
        mask += 1;
    }
    table
}
