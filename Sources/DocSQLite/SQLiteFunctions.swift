import DocCore

/// Functions that give SQLite docshell's own answers. They exist only on docshell's connections.
enum SQLiteFunctions {
    private typealias Handle = SQLiteLibrary.Handle

    /// An exact sum so far. SQLite starts it as zeros.
    private struct Total {
        var whole: Int
        var millionths: Int
        /// What did not fit those two.
        var rest: Unmanaged<Rest>?
    }

    private final class Rest {
        var sum: Sum = Sum()
    }

    /// Set before any function can be called.
    nonisolated(unsafe) private static var library: Unmanaged<SQLiteLibrary>?

    static func register(on connection: OpaquePointer?, library: SQLiteLibrary) -> Int32 {
        self.library = .passUnretained(library)
        let (utf8, deterministic, notInSchemas): (Int32, Int32, Int32) = (1, 0x800, 0x80000)
        func create(
            _ name: String, _ function: SQLiteLibrary.Function? = nil, step: SQLiteLibrary.Function? = nil,
            final: SQLiteLibrary.Final? = nil
        ) -> Int32 {
            library.createFunction(connection, name, 1, utf8 | deterministic | notInSchemas, nil, function, step, final)
        }
        return create(
            "docshell_sum", step: { SQLiteFunctions.add($2?[0], in: $0) }, final: { SQLiteFunctions.giveSum(in: $0) })
            | create("docshell_composed") { call, _, arguments in SQLiteFunctions.compose(arguments?[0], in: call) }
            | create("docshell_is_date") { call, _, arguments in SQLiteFunctions.testDate(arguments?[0], in: call) }
    }

    private static func compose(_ value: Handle, in call: Handle) {
        guard let library = library?.takeUnretainedValue() else { return }
        give(library.bytes(of: value).normalized, in: call, library)
    }

    private static func testDate(_ value: Handle, in call: Handle) {
        guard let library = library?.takeUnretainedValue() else { return }
        library.giveInteger(call, Instant(library.bytes(of: value)) == nil ? 0 : 1)
    }

    private static func give(_ text: Bytes, in call: Handle, _ library: SQLiteLibrary) {
        withExtendedLifetime(text) {
            library.giveText(call, text.start, Int32(clamping: text.count), SQLiteLibrary.transient)
        }
    }

    private static func add(_ value: Handle, in call: Handle) {
        library?._withUnsafeGuaranteedRef { library in
            guard
                let total = library.aggregateState(call, Int32(MemoryLayout<Total>.size))?.assumingMemoryBound(
                    to: Total.self)
            else { return }
            switch library.storage(value) {
            case SQLiteLibrary.Storage.integer:
                let integer = Int(library.integer(value))
                let (sum, overflows) = total.pointee.whole.addingReportingOverflow(integer)
                if overflows { add(Number(integer), to: total) } else { total.pointee.whole = sum }
            case SQLiteLibrary.Storage.real:
                // A decimal of at most 15 digits that gives this very double is its shortest spelling.
                let real = library.real(value)
                let scaled = (real * 1e6).rounded()
                if abs(scaled) < 1e15, scaled / 1e6 == real, total.pointee.millionths.magnitude < 1 << 62 {
                    total.pointee.millionths += Int(scaled)
                } else if let number = try? Number(Value(real.description)) {
                    add(number, to: total)
                } else {
                    library.giveError(call, "overflow: an infinite number cannot be added", -1)
                }
            default: break
            }
        }
    }

    private static func add(_ number: Number, to total: UnsafeMutablePointer<Total>) {
        if total.pointee.rest == nil { total.pointee.rest = .passRetained(Rest()) }
        total.pointee.rest?.takeUnretainedValue().sum.add(number)
    }

    private static func giveSum(in call: Handle) {
        guard let library = library?.takeUnretainedValue() else { return }
        let total = library.aggregateState(call, 0)?.load(as: Total.self) ?? Total(whole: 0, millionths: 0)
        var sum = total.rest?.takeRetainedValue().sum ?? Sum()
        sum.add(Number(total.whole))
        if total.millionths != 0 { sum.add(Number(total.millionths, places: 6)) }
        guard let number = try? sum.result() else {
            return library.giveError(call, "overflow: the sum is too large", -1)
        }
        give(number.value.json, in: call, library)
    }
}
