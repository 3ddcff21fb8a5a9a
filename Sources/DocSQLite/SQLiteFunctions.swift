import DocCore

/// Functions that give SQLite docshell's own answers. They exist only on docshell's connections.
enum SQLiteFunctions {
    private typealias Handle = OpaquePointer?
    private typealias Function = @convention(c) (Handle, Int32, UnsafeMutablePointer<Handle>?) -> Void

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
    nonisolated(unsafe) private static var library: UnsafePointer<SQLiteLibrary>?

    static func register(on connection: OpaquePointer?, library loaded: UnsafePointer<SQLiteLibrary>) -> Int32 {
        self.library = loaded
        let library = loaded.pointee
        let (utf8, deterministic, notInSchemas): (Int32, Int32, Int32) = (1, 0x800, 0x80000)
        func create(
            _ name: String, _ function: Function? = nil, step: Function? = nil,
            final: (@convention(c) (Handle) -> Void)? = nil
        ) -> Int32 {
            library.sqlite3_create_function(
                connection, name, 1, utf8 | deterministic | notInSchemas, nil, function, step, final)
        }
        return create(
            "docshell_sum", step: { SQLiteFunctions.add($2?[0], in: $0) }, final: { SQLiteFunctions.giveSum(in: $0) })
            | create("docshell_composed") { call, _, arguments in SQLiteFunctions.compose(arguments?[0], in: call) }
            | create("docshell_is_date") { call, _, arguments in SQLiteFunctions.testDate(arguments?[0], in: call) }
    }

    private static func compose(_ value: Handle, in call: Handle) {
        guard let library = library?.pointee else { return }
        give(library.bytes(of: value).normalized, in: call, library)
    }

    private static func testDate(_ value: Handle, in call: Handle) {
        guard let library = library?.pointee else { return }
        library.sqlite3_result_int(call, Instant(library.bytes(of: value)) == nil ? 0 : 1)
    }

    private static func give(_ text: Bytes, in call: Handle, _ library: SQLiteLibrary) {
        withExtendedLifetime(text) {
            library.sqlite3_result_text(call, text.characters, Int32(clamping: text.count), SQLiteLibrary.transient)
        }
    }

    private static func add(_ value: Handle, in call: Handle) {
        if let library = library?.pointee {
            guard
                let total = library.sqlite3_aggregate_context(call, Int32(MemoryLayout<Total>.size))?
                    .assumingMemoryBound(
                        to: Total.self)
            else { return }
            switch library.sqlite3_value_type(value) {
            case SQLiteLibrary.Storage.integer:
                let integer = Int(library.sqlite3_value_int64(value))
                let (sum, overflows) = total.pointee.whole.addingReportingOverflow(integer)
                if overflows { add(Number(integer), to: total) } else { total.pointee.whole = sum }
            case SQLiteLibrary.Storage.real:
                // A decimal of at most 15 digits that gives this very double is its shortest spelling.
                let real = library.sqlite3_value_double(value)
                let scaled = (real * 1e6).rounded()
                if abs(scaled) < 1e15, scaled / 1e6 == real, total.pointee.millionths.magnitude < 1 << 62 {
                    total.pointee.millionths += Int(scaled)
                } else if let number = try? Number(Value(real.description)) {
                    add(number, to: total)
                } else {
                    library.sqlite3_result_error(call, "overflow: an infinite number cannot be added", -1)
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
        guard let library = library?.pointee else { return }
        let total = library.sqlite3_aggregate_context(call, 0)?.load(as: Total.self) ?? Total(whole: 0, millionths: 0)
        var sum = total.rest?.takeRetainedValue().sum ?? Sum()
        sum.add(Number(total.whole))
        if total.millionths != 0 { sum.add(Number(total.millionths, places: 6)) }
        guard let number = try? sum.result() else {
            return library.sqlite3_result_error(call, "overflow: the sum is too large", -1)
        }
        give(number.value.json, in: call, library)
    }
}
