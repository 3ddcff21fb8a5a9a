import Testing

@testable import DocCore

/// Conversions by integer arithmetic agree with those of the standard library, which go by way of text.
struct DoubleTests {
    @Test func aNumberBecomesTheNearestDouble() throws {
        var random = TextGenerator(seed: 1)
        for round in 0..<20_000 {
            var digits = UInt128.random(in: 0..<(.powerOfTen(Int.random(in: 1...38, using: &random))), using: &random)
            var exponent = Int.random(in: -60...25, using: &random)
            if round % 4 == 0 {
                // Halfway between two doubles, or next to that.
                exponent = Int.random(in: -20...0, using: &random)
                let tie = UInt128.random(in: 1 << 53..<1 << 54, using: &random) | 1
                digits = tie * .powerOfTen(-exponent) + UInt128.random(in: 0...2, using: &random) - 1
            }
            let number = try Number(magnitude: digits, exponent: exponent, isNegative: round % 3 == 0)
            let text = "\(round % 3 == 0 ? "-" : "")\(digits)e\(exponent)"
            #expect(number.double == Double(text), "\(text)")
        }
    }

    @Test func aDoubleBecomesItsShortestSpellingSettled() throws {
        var random = TextGenerator(seed: 2)
        var doubles = (-30...50).flatMap { [Double("1e\($0)")!, Double(sign: .plus, exponent: $0, significand: 1)] }
        doubles += doubles.flatMap { [$0.nextUp, $0.nextDown] } + [0, 1.000000000000005, 0.9999999999999995]
        doubles += (1..<2000).map { Double($0) / 100 }
        doubles += (0..<20_000).map {
            Double(
                sign: $0 % 2 == 0 ? .plus : .minus, exponent: Int.random(in: -30...50, using: &random),
                significand: .random(in: 1..<2, using: &random))
        }
        for double in doubles {
            var spelled = try #require(try Number(.number(Bytes(double.description))))
            spelled.accuracy = .approximate
            let (number, expected) = (try Number(approximating: double).settled, spelled.settled.settled)
            #expect(number.compare(to: expected) == 0 && number.exponent == expected.exponent, "\(double)")
        }
    }
}
