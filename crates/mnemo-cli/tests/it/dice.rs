//! Seeded choices, so that a failure can be repeated.

pub struct Dice(pub u64);

impl Dice {
    /// A number from zero up to, but not including, `sides`.
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005))
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }
}
