// For `cargo xtask scripts`, which installs these two.
module.exports = [require("@eslint/js").configs.recommended, { languageOptions: { globals: require("globals").node } }];
