import Testing

@testable import DocCore

/// Equality, order and hashing tell one story.
struct ValueLawTests {
    /// Few enough different values, in enough spellings, that many pairs are equal.
    private static func text(using random: inout some RandomNumberGenerator, depth: Int = 0) -> String {
        let (digit, hour) = (Int.random(in: 0...2, using: &random), Int.random(in: 0...1, using: &random))
        let number = [
            "\(digit)", "\(digit).0", "\(digit)e0", "-\(digit)", "0.\(digit)E1", "1000000000000000000000\(digit)",
            "1.000000000000000000000\(digit)e22", "-\(digit).5", "\(digit)e-\(127 + hour)", "-1\(digit)e\(124 + hour)",
            "0.0\(digit)0",
        ].randomElement(using: &random)!
        let date = [
            "2024-01-02", "2024-01-02T0\(digit):00:00+0\(hour):00", "2024-01-02 0\(digit):00:00 UTC",
            "2024-01-02T00:00:00.00\(digit)Z", "2024-01-02T00:00:00.00000000\(digit)Z",
        ].randomElement(using: &random)!
        let id = "64a00000000000000000000\(digit)"
        let scalars = [
            number, "\"\(number)\"", "\"0\(digit)\"", "\"\(date)\"", "\"\(id)\"", "true", "null", "\"é\"",
            "\"e\u{301}\"",
            "\"É\"", "\"\(["a", "A", "a\\u0000", "aB", "ÿ", "Ÿ"][digit * 2 + hour])\"",
            "{\"$numberDecimal\":\"\(number)\"}", "{\"$date\":\"\(date)\"}", "{\"$oid\":\"\(id)\"}",
            "{\"$date\":170415360000\(digit)}", "\"0a1b2c3d-0000-4000-8000-00000000000\(["f", "F", "e"][digit])\"",
        ]
        guard depth < 2, Int.random(in: 0..<5, using: &random) == 0 else {
            return scalars.randomElement(using: &random)!
        }
        let inner = text(using: &random, depth: depth + 1)
        return ["[\(inner)]", "{\"a\":\(inner),\"b\":1}", "{\"b\":1.0,\"a\":\(inner)}"][digit]
    }

    @Test(arguments: 1...3)
    func equalValuesTieAndHashAlike(seed: Int) throws {
        var random = TextGenerator(seed: seed)
        var values = try (0..<200).map { _ in try Value(parsing: Bytes(Self.text(using: &random)), name: "") }
        values += try values.compactMap { try Number($0)?.value }.prefix(30)
        var equalPairs = 0
        func spelled(_ append: (Value, ByteBuffer) -> Void) -> [Bytes] {
            values.map { value in
                let text = ByteBuffer()
                append(value, text)
                return text.bytes()
            }
        }
        let orderTexts = spelled { value, text in
            withExtendedLifetime(value.json) { _ = SortKeyText.append(RawToken($0), isDescending: false, to: text) }
        }
        let keyTexts = spelled { KeyText.append($0, to: $1) }
        for (first, left) in values.enumerated() {
            for (second, right) in values.enumerated() {
                let (order, pair) = (
                    Order.compare(left, right).signum(), "\(left.json.string) and \(right.json.string)"
                )
                #expect(order == -Order.compare(right, left).signum(), "\(pair)")
                #expect(orderTexts[first].order(against: orderTexts[second]).signum() == order, "\(pair)")
                #expect((keyTexts[first] == keyTexts[second]) == Equality.grouping.holds(left, right), "\(pair)")
                guard Equality.loose.holds(left, right) else { continue }
                equalPairs += 1
                #expect(Equality.loose.holds(right, left), "\(pair)")
                #expect(Hashing.hash(left) == Hashing.hash(right), "\(pair)")
                #expect(order == 0 || SortKey(left).class != SortKey(right).class, "\(pair)")
            }
        }
        #expect(equalPairs > values.count * 3)
    }
}
