/// Random numbers for sampling, which need no call of the system each. They are not fit for keys or secrets.
package struct QuickRandom: RandomNumberGenerator {
    private var state: UInt64 = .random(in: .min ... .max)

    package init() {}

    /// SplitMix64.
    package mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        var bits = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        bits = (bits ^ bits >> 27) &* 0x94D0_49BB_1331_11EB
        return bits ^ bits >> 31
    }
}
