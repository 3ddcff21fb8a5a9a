import DocCore

/// Spells numbers as the amounts of one column are spelled.
struct AmountSpeller {
    private let decimalMark: UInt8
    private let samples: [Amount]

    /// `cells` are the contents of some of the column's cells.
    init(decimalMark: UInt8, like cells: [Bytes]) {
        self.decimalMark = decimalMark
        samples = cells.compactMap { Amount($0) }
    }

    /// `model` is the content of the cell that it replaces, or of its neighbour.
    func spelling(of number: Value, like model: Bytes) -> Bytes {
        let all = [Amount(model)].compactMap { $0 } + samples
        guard let value = try? Number(number)?.settled, !all.isEmpty else { return number.json }
        let inCurrency = all.contains { $0.currency != nil } ? all.filter { $0.currency != nil } : all
        let digits = figure(of: value, like: inCurrency[0], among: all)
        if let like = inCurrency.first(where: { $0.isNegative == value.isNegative }) {
            return Bytes(Array(like.prefix) + digits + like.suffix)
        }
        func unsigned(_ affix: Bytes) -> [UInt8] {
            Array(affix.string.substituting("−", with: "").utf8.filter { !"+-()".utf8.contains($0) })
        }
        return Bytes(
            (value.isNegative ? [.minus] : []) + unsigned(inCurrency[0].prefix) + digits
                + unsigned(inCurrency[0].suffix))
    }

    /// With at least the places of the model, and thousands set off if any cell has them so.
    private func figure(of value: Number, like model: Amount, among all: [Amount]) -> [UInt8] {
        let (magnitude, exponent) = value.trimmed
        let modelPlaces = model.figure.lastIndex(of: decimalMark).map { model.figure.count - $0 - 1 } ?? 0
        var places = max(-exponent, modelPlaces)
        // Three places alone would look like a group of thousands.
        if places == 3, modelPlaces != 3, !all.contains(where: { $0.fractionMark != nil }) { places = 4 }
        var digits = Array(String(magnitude).utf8) + Array(repeating: .digitZero, count: exponent + places)
        digits = Array(repeating: .digitZero, count: max(0, places + 1 - digits.count)) + digits
        var whole = Array(digits.dropLast(places))
        let group = all.lazy.compactMap {
            $0.groupMark ?? $0.unclearMark.flatMap { $0 == decimalMark ? nil : Bytes([$0]) }
        }.first
        for end in stride(from: whole.count - 3, to: 0, by: -3) { whole.insert(contentsOf: group ?? .empty, at: end) }
        return whole + (places > 0 ? [decimalMark] + digits.suffix(places) : [])
    }
}
