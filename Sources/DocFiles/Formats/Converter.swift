import CDocCodecs
import DocBase
import DocCore

/// What a library makes of some bytes, as a stream.
final class Converter: ByteStream {
    /// Why the library stopped, and how far it had come.
    struct Fault {
        let isCutOff: Bool
        let reason: String?
        let offset: Int
    }

    private(set) var readCount: Int = 0
    private(set) var writtenCount: Int = 0
    private let library: UnsafeMutablePointer<dsh_converter>
    private let source: any ByteContent
    private let describe: (Fault) -> Diagnostic
    private let check: (Converter) throws -> Void
    private let input: ByteBuffer = ByteBuffer()
    private var used: Int = 0
    private var fault: Fault?

    /// Takes over the library's converter. `check` runs before each step.
    init(
        _ library: UnsafeMutablePointer<dsh_converter>, on source: any ByteContent,
        check: @escaping (Converter) throws -> Void,
        describe: @escaping (Fault) -> Diagnostic
    ) {
        self.library = library
        self.source = source
        self.check = check
        self.describe = describe
    }

    /// From an encoding that iconv knows to UTF-8, or with `encodes` the other way.
    convenience init(
        encoding: String, encodes: Bool, on source: any ByteContent, monitor: Monitor,
        describe: @escaping (Fault) -> Diagnostic
    ) throws {
        // After a slash iconv takes flags that replace or drop characters.
        guard !encoding.isEmpty, !encoding.utf8.contains(where: { $0 == .slash || $0 == 0 }),
            let library = encodes ? dsh_open_iconv(encoding, "UTF-8") : dsh_open_iconv("UTF-8", encoding)
        else { throw Diagnostic("there is no encoding \(Value(encoding).brief)", hint: "`iconv -l` lists them") }
        self.init(library, on: source, check: { _ in try monitor.check() }, describe: describe)
    }

    deinit {
        library.pointee.close(library)
    }

    /// A fault is thrown only once the bytes before it have been given.
    func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        if let fault { throw describe(fault) }
        let end = output.count + max(size, 64)
        while output.count < end, fault == nil {
            try check(self)
            try refill()
            let (left, room) = (input.count - used, end + 64 - output.count)
            let isLast = readCount + left == source.count
            var flow = dsh_flow(
                in: input.start + used, in_count: left, out: output.reserve(room), out_room: room, is_last: isLast)
            let step = library.pointee.step(library, &flow)
            (used, readCount) = (used + left - flow.in_count, readCount + left - flow.in_count)
            writtenCount += room - flow.out_room
            output.advance(room - flow.out_room)
            if step == .whole, readCount == source.count { return false }
            guard step == .fault || (flow.in_count == left && flow.out_room == room) else { continue }
            fault = Fault(
                isCutOff: step != .fault && isLast, reason: library.pointee.reason.map { String(cString: $0) },
                offset: readCount)
        }
        return true
    }

    private func refill() throws {
        guard input.count - used < 1 << 10, readCount + input.count - used < source.count else { return }
        input.truncate()
        used = 0
        try input.append(readCount..<min(source.count, readCount + (64 << 10)), of: source)
    }
}
