//! Every sentence of `cases/` with every kind of generated value. The figures in
//! `docs/reference/quality.md` are this test's output.

use mnemo_screen::redact;

const DRAWS: usize = 20;
const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

struct Dice(blake3::OutputReader);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        let mut bytes = [0; 2];
        self.0.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % bound
    }

    fn string(&mut self, alphabet: &str, length: usize) -> String {
        (0..length)
            .map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())]))
            .collect()
    }

    fn word(&mut self) -> &'static str {
        [
            "Tulip", "Winter", "Harbour", "Admin", "Zonnig", "Soleil", "Hanoi", "Dragon",
        ][self.below(8)]
    }

    fn number(&mut self) -> usize {
        [10 + self.below(90), 1950 + self.below(90)][self.below(2)]
    }
}

/// A kind of value, the least percentage that must be caught, and its maker.
type Kind = (&'static str, usize, fn(&mut Dice) -> String);

#[expect(clippy::print_stdout)]
fn measure(sentences: &str, kinds: &[Kind]) {
    let mut short = Vec::new();
    for (name, least, make) in kinds {
        let mut dice = Dice(blake3::Hasher::new().update(name.as_bytes()).finalize_xof());
        let (mut caught, mut cases) = (0, 0);
        for sentence in sentences.lines().map(|line| line.replace('⏎', "\n")) {
            let before = caught;
            for _ in 0..DRAWS {
                let value = make(&mut dice);
                caught += usize::from(!redact(&sentence.replace('§', &value)).contains(&value));
            }
            cases += DRAWS;
            if *least >= 95 && caught - before < DRAWS / 2 {
                short.push(format!("{name}: {sentence}"));
            }
        }
        println!("{name}: {caught} of {cases}");
        if caught * 100 < cases * least {
            short.push((*name).to_owned());
        }
    }
    assert!(short.is_empty(), "{short:#?}");
}

#[test]
fn passwords() {
    measure(
        include_str!("cases/passwords.txt"),
        &[
            ("word, number, symbol", 99, |d| {
                format!("{}{}{}", d.word(), d.string("!@#$", 1), d.number())
            }),
            ("word and number", 94, |d| {
                format!("{}{}", d.word(), d.number())
            }),
            ("lower-case word and number", 94, |d| {
                format!("{}{}", d.word().to_lowercase(), d.number())
            }),
            ("12 random letters and digits", 80, |d| {
                d.string(ALPHANUMERIC, 12)
            }),
            ("8 digits", 70, |d| d.string("0123456789", 8)),
            ("one word", 10, |d| d.word().to_lowercase()),
        ],
    );
}

#[test]
fn keys() {
    measure(
        include_str!("cases/keys.txt"),
        &[
            ("house prefix", 98, |d| {
                format!("acme_live_{}", d.string(ALPHANUMERIC, 24))
            }),
            ("house prefix, hex", 98, |d| {
                format!("acme-{}", d.string("0123456789abcdef", 32))
            }),
            ("32 random letters and digits", 80, |d| {
                d.string(ALPHANUMERIC, 32)
            }),
            ("40 of Base64", 75, |d| {
                d.string(&format!("{ALPHANUMERIC}+/"), 40)
            }),
            ("64 hex digits", 65, |d| d.string("0123456789abcdef", 64)),
        ],
    );
}
