@testable import DocCore
@testable import DocFiles
@testable import DocPlan
@testable import DocSource
@testable import DocSyntax

/// A property does not hold. The tests check the properties on seeded input, and the fuzzer on its own.
struct Violation: Error, CustomStringConvertible {
    let description: String
}

func demand(_ holds: Bool, _ property: String, _ inputs: [UInt8]...) throws {
    guard !holds else { return }
    let shown = inputs.map { String(decoding: $0, as: UTF8.self).debugDescription }
    throw Violation(description: ([property] + shown).joined(separator: "\n"))
}

extension Tree {
    init(_ value: Value) {
        switch value.kind {
        case .null: self = .null
        case .bool: self = .bool(value.isTrue)
        case .number: self = .number(value.json.string)
        case .string: self = .string(Array(value.plainText))
        case .list: self = .list(value.asList.map(Tree.init))
        case .object:
            self = .object(
                Dictionary(uniqueKeysWithValues: (value.members ?? Members()).map { (Array($0.name), Tree($0.value)) }))
        }
    }
}

extension WorkingFile {
    convenience init(
        holding text: [UInt8], isLines: Bool = false, isStrict: Bool = false, tuning: ScanTuning = ScanTuning()
    ) {
        var options = SessionOptions()
        options.isStrict = isStrict
        self.init(
            name: "t", version: nil, stream: .whole(MemoryContent(Bytes(text))),
            reading: Reading(format: isLines ? "jsonl" : "json"),
            options: options, monitor: Monitor(tuning: tuning))
    }
}
