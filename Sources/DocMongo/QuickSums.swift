import DocBase
import DocCore
import DocDatabase
import DocSource

/// Adds in MongoDB's own arithmetic, which is several times as fast as checking each value's type and adding decimals.
///
/// A value that would not be added exactly spoils its total. So the totals are held until all have been seen, and are
/// given up if any is spoilt. A sample says whether it is worth trying.
struct QuickSums {
    enum Method {
        /// The total is an integer only if all the values are.
        case integers
        /// Adds ten-thousandths, which a double counts exactly.
        case scaled

        func term(for field: String) -> MQL {
            let spoiler: MQL = "{'$numberDouble': 'NaN'}"
            // With up to 15 digits, only one decimal leads to a given double.
            let scaled: MQL = """
                {'$let': {'vars': {'s': {'$floor': {'$add': [{'$multiply': [\(field), 1e4]}, 0.5]}}}, \
                'in': {'$cond': [{'$eq': [{'$divide': [{'$mod': ['$$s', 1e15]}, 1e4]}, \(field)]}, '$$s', \(spoiler)]}}}
                """
            return """
                {'$cond': [{'$isNumber': \(field)}, \(self == .scaled ? scaled : "\(field)"), \
                {'$cond': [\(MongoPipeline.isNull(field)), 0, \(spoiler)]}]}
                """
        }

        /// Nil if it is spoilt.
        fileprivate func total(from sum: Value?) -> Value? {
            guard let sum, sum.kind == .number else { return nil }
            guard self == .scaled else { return Int(sum.json.string) == nil ? nil : sum }
            guard let count = Double(sum.json.string), abs(count) < 0x1p53 else { return nil }
            let (whole, fraction) = Int(abs(count)).quotientAndRemainder(dividingBy: 10_000)
            return .number(Bytes("\(count < 0 ? "-" : "")\(whole).\(String(10_000 + fraction).dropFirst())"))
        }
    }

    private static let sampleSize: Int = 200
    private static let groupLimit: Int = 10_000

    let selection: Selection
    let pipeline: MongoPipeline
    let open: (MQL) throws -> MongoCursor
    private var totals: Totals { selection.grouping?.totals ?? Totals() }
    private var sums: [Int] { totals.items.indices.filter { totals.items[$0].aggregate == .sum } }

    /// Nil where the careful pipeline is needed.
    func run() throws -> (any Cursor)? {
        guard !sums.isEmpty, let methods = try sampleMethods() else { return nil }
        var pipeline = pipeline
        pipeline.quickSums = methods
        var limited = selection
        limited.limit = Self.groupLimit
        let groups = try rows(of: pipeline.stages(for: limited))
        guard groups.count < Self.groupLimit else { return nil }
        let lines = ByteBuffer()
        for var group in groups {
            for position in sums where group[Bytes("decided")]?.wholeNumber != 0 {
                let name = Bytes("t\(position)")
                guard let total = methods[totals.items[position].path]?.total(from: group[name]) else { return nil }
                group[name] = total
            }
            lines.append(Value.object(group).json)
            lines.append("\n")
        }
        return HeldRows(lines.bytes())
    }

    private func sampleMethods() throws -> [[String]: Method]? {
        func field(_ path: [String]) -> String { "$" + path.joined(separator: ".") }
        let trials = sums.flatMap { position in [Method.integers, .scaled].map { (position, $0) } }
        let results: [MQL] = trials.map { position, method in
            "\("\(method)\(position)"): {'$sum': \(method.term(for: field(totals.items[position].path)))}"
        }
        let group: MQL =
            "{'$group': {\(["'_id': null", "'keys': {'$addToSet': {'k': [\(totals.keys.map { "\(field($0))" })]}}"] + results)}}"
        let stages: MQL =
            "[{'$sample': {'size': \(Self.sampleSize)}}, \(group), {'$set': {'keys': {'$size': '$keys'}}}]"
        let sample: Members?
        do { sample = try rows(of: stages).first } catch let failure as Diagnostic where failure.isOfSample {
            return nil
        }
        guard let sample, sample[Bytes("keys")]?.wholeNumber ?? .max < Self.sampleSize * 19 / 20
        else { return nil }
        var methods: [[String]: Method] = [:]
        for (position, method) in trials.reversed()
        where method.total(from: sample[Bytes("\(method)\(position)")]) != nil {
            methods[totals.items[position].path] = method
        }
        return sums.allSatisfy { methods[totals.items[$0].path] != nil } ? methods : nil
    }

    private func rows(of stages: MQL) throws -> [Members] {
        let (cursor, lines) = (try open(stages), ByteBuffer())
        while try cursor.read(about: 1 << 20, into: lines) {}
        return try lines.bytes().split(separator: .lineFeed).compactMap {
            try Value(parsing: Bytes(Array($0)), name: "a reply of MongoDB").members
        }
    }
}

private final class HeldRows: Cursor {
    private let lines: Bytes

    init(_ lines: Bytes) { self.lines = lines }

    func read(about _: Int, into output: ByteBuffer) -> Bool {
        output.append(lines)
        return false
    }

    func close() {}
}
