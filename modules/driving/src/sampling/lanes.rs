//! Arithmetic on one candidate or on a vector of them, with the same bits at every width.
//!
//! Only exactly rounded operations appear, with no fused multiply-add and no sum across candidates.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

/// One `f32` for each of `WIDTH` candidates. Constructors take `self` as proof that the processor has
/// the instructions.
pub(super) trait Floats:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    const WIDTH: usize;

    fn all(self, value: f32) -> Self;
    fn values(&self) -> &[f32];
    fn values_mut(&mut self) -> &mut [f32];
    fn below(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;

    #[inline(always)]
    fn each(mut self, value: impl Fn(usize) -> f32) -> Self {
        for (lane, slot) in self.values_mut().iter_mut().enumerate() {
            *slot = value(lane);
        }
        self
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        Self::select(self.below(other), self, other)
    }

    #[inline(always)]
    fn most(self, other: Self) -> Self {
        Self::select(other.below(self), self, other)
    }

    #[inline(always)]
    fn at_least(self, bound: f32) -> Self {
        self.most(self.all(bound))
    }

    #[inline(always)]
    fn at_most(self, bound: f32) -> Self {
        self.least(self.all(bound))
    }

    /// Limited to ± `bound`.
    #[inline(always)]
    fn within(self, bound: Self) -> Self {
        self.least(bound).most(self.all(0.0) - bound)
    }

    #[inline(always)]
    fn under(self, bound: f32) -> Self::Mask {
        self.below(self.all(bound))
    }

    #[inline(always)]
    fn over(self, bound: f32) -> Self::Mask {
        self.all(bound).below(self)
    }

    /// Zero where `mask` does not hold.
    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        Self::select(mask, self, self.all(0.0))
    }

    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }
}

impl Floats for f32 {
    type Mask = bool;
    const WIDTH: usize = 1;

    #[inline(always)]
    fn all(self, value: f32) -> Self {
        value
    }
    #[inline(always)]
    fn values(&self) -> &[f32] {
        std::slice::from_ref(self)
    }
    #[inline(always)]
    fn values_mut(&mut self) -> &mut [f32] {
        std::slice::from_mut(self)
    }
    #[inline(always)]
    fn below(self, other: Self) -> bool {
        self < other
    }
    #[inline(always)]
    fn select(mask: bool, then: Self, otherwise: Self) -> Self {
        if mask { then } else { otherwise }
    }
    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }
    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }
}

/// A vector register of the instruction set `S`.
#[derive(Clone, Copy)]
pub(super) struct Wide<S: Simd>(S, S::f32s);

#[derive(Clone, Copy)]
pub(super) struct WideMask<S: Simd>(S, S::m32s);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self(simd, simd.splat_f32s(0.0))
    }
}

impl<S: Simd> Floats for Wide<S> {
    type Mask = WideMask<S>;
    const WIDTH: usize = S::F32_LANES;

    #[inline(always)]
    fn all(self, value: f32) -> Self {
        Self(self.0, self.0.splat_f32s(value))
    }
    #[inline(always)]
    fn values(&self) -> &[f32] {
        cast_slice(std::slice::from_ref(&self.1))
    }
    #[inline(always)]
    fn values_mut(&mut self) -> &mut [f32] {
        cast_slice_mut(std::slice::from_mut(&mut self.1))
    }
    #[inline(always)]
    fn below(self, other: Self) -> WideMask<S> {
        WideMask(self.0, self.0.less_than_f32s(self.1, other.1))
    }
    #[inline(always)]
    fn select(mask: WideMask<S>, then: Self, otherwise: Self) -> Self {
        Self(mask.0, mask.0.select_f32s(mask.1, then.1, otherwise.1))
    }
    #[inline(always)]
    fn any(mask: WideMask<S>) -> bool {
        // Testing only the sign bits compiles to one instruction.
        cast_slice::<_, u32>(&[mask.1]).iter().fold(0, |all, lane| all | lane) >> 31 != 0
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0, self.0.abs_f32s(self.1))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32s(self.1))
    }
}

macro_rules! operators {
    ($kind:ident: $($operator:ident $method:ident $instruction:ident $(or $scalar:ty)?),*) => {$(
        impl<S: Simd> $operator for $kind<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
        $(impl<S: Simd> $operator<$scalar> for $kind<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $scalar) -> Self {
                self.$method(self.all(other))
            }
        })?
    )*};
}

operators!(Wide: Add add add_f32s or f32, Sub sub sub_f32s or f32, Mul mul mul_f32s or f32, Div div div_f32s);
operators!(WideMask: BitAnd bitand and_m32s, BitOr bitor or_m32s);

impl<S: Simd> Not for WideMask<S> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0, self.0.not_m32s(self.1))
    }
}

/// A position or direction for each candidate.
#[derive(Clone, Copy)]
pub(super) struct Pair<F> {
    pub x: F,
    pub y: F,
}

impl<F: Floats> Pair<F> {
    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> F {
        self.x * other.y - self.y * other.x
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    /// This position moved by `distance` in `direction`.
    #[inline(always)]
    pub fn moved(self, direction: Self, distance: F) -> Self {
        Self { x: self.x + direction.x * distance, y: self.y + direction.y * distance }
    }

    #[inline(always)]
    pub fn left(self) -> Self {
        Self { x: self.y.all(0.0) - self.y, y: self.x }
    }

    /// This direction turned by up to half a radian.
    #[inline(always)]
    pub fn turned(self, angle: F) -> Self {
        let square = angle.squared();
        let cos = square * (square * (1.0 / 24.0) - 0.5) + 1.0;
        let sin = angle * (square * (square * (1.0 / 120.0) - 1.0 / 6.0) + 1.0);
        Self { x: self.x * cos - self.y * sin, y: self.x * sin + self.y * cos }
    }
}
