import DocBase
import DocCore
import DocLibc
import DocSource

/// Lines that a commit adds to the end of a log in place, while other programs may be adding theirs.
struct LogAppend {
    /// Where some or all of the lines lie in the file.
    struct Trace {
        let range: Range<Int>
        let isWhole: Bool
    }

    private static let patience: Double = 1
    /// The lines are written within moments of `offset` being taken, so they lie no further than this behind it.
    private static let searchLimit: Int = 64 << 20

    let path: String
    let bytes: Bytes
    /// The file's size before the commit.
    let offset: Int

    /// Waits for another program to end its line. Returns the file's size, and its last line if that did not happen.
    static func waitForLineEnd(of version: FileVersion, monitor: Monitor) throws -> (size: Int, line: LastLine?) {
        let deadline = Clock.seconds + patience
        while true {
            let file = try SystemError.describing("read \(version.name)") {
                try OpenFile(path: version.path, name: version.name, isLog: true)
            }
            guard try file.count > 0 && file.bytes(file.count - 1..<file.count)[0] != .lineFeed else {
                return (file.count, nil)
            }
            guard Clock.seconds < deadline else {
                let line = try LastLine(of: file)
                guard line?.isIncomplete == true else { return (file.count, line) }
                throw Diagnostic(
                    "the last line of \(version.name) is incomplete while another program has it open, so nothing was written",
                    hint: "try again once that program has ended its line", cause: .conflict)
            }
            try monitor.sleep(seconds: 0.001 * .random(in: 0.1...1))
        }
    }

    /// Appends the lines durably, in one write, and returns where they landed.
    func write(to version: FileVersion, on fileSystem: any FileSystem, monitor: Monitor, onBegin: () -> Void) throws
        -> Int
    {
        let descriptor = try fileSystem.openToAppend(path)
        var start: Int
        do {
            guard let read = version.file, try FileStatus(descriptor: descriptor).isSameFile(as: read.status) else {
                throw version.conflict
            }
            var size = try FileStatus(descriptor: descriptor).size
            if size != offset { size = try Self.waitForLineEnd(of: version, monitor: monitor).size }
            onBegin()
            try fileSystem.write(bytes, to: descriptor)
            start = Int(lseek(descriptor, 0, SEEK_CUR)) - bytes.count
            if start != size { start = try stepOutOfLine(at: start, on: fileSystem) }
            try fileSystem.sync(descriptor)
        } catch {
            try? fileSystem.close(descriptor)
            throw error
        }
        try fileSystem.close(descriptor)
        return start
    }

    /// Another program began a line at the last moment. Its start moves behind these lines, where the rest follows.
    private func stepOutOfLine(at start: Int, on fileSystem: any FileSystem) throws -> Int {
        let file = try OpenFile(path: path, isLog: true)
        guard bytes.last == .lineFeed, let lineStart = try LastLine.start(in: file, before: start) else { return start }
        try fileSystem.overwrite(path, at: lineStart, with: Bytes(joining: [bytes, file.bytes(lineStart..<start)]))
        return lineStart
    }

    // MARK: After a failure or a crash

    /// Nil if none of the lines is there. `hasBegun`: the write is known to have been tried.
    func trace(hasBegun: Bool = false) throws -> Trace? {
        guard let file = try? OpenFile(path: path, isLog: true), file.status.isRegular, file.count > offset,
            !bytes.isEmpty
        else { return nil }
        let tail = try file.bytes(offset..<min(file.count, offset + Self.searchLimit + bytes.count))
        var torn: Range<Int>?
        for start in tail.indices where start == 0 || tail[start - 1] == .lineFeed || bytes[0].isWhitespace {
            // A power cut may leave zeros where the bytes were to go.
            let matching = zip(tail[start...], bytes).prefix { $0 == $1 || $0 == 0 }.count
            if matching == bytes.count, !tail[start..<start + matching].contains(0) {
                return Trace(range: offset + start..<offset + start + matching, isWhole: true)
            }
            guard torn == nil, matching > 0,
                case let end = tornEnd(in: tail, matched: start..<start + matching, of: file), end > start
            else { continue }
            // A crash cuts a write at a block's end. Whole lines that end elsewhere are another program's equal ones.
            if hasBegun || tail[end - 1] != .lineFeed || (offset + end).isMultiple(of: 512) {
                torn = offset + start..<offset + end
            }
        }
        return torn.map { Trace(range: $0, isWhole: false) }
    }

    /// Where a write that was cut short ends, given how far the file agrees with it.
    private func tornEnd(in tail: Bytes, matched: Range<Int>, of file: OpenFile) -> Int {
        let lineStart = tail[matched].lastIndex(of: .lineFeed).map { $0 + 1 } ?? matched.lowerBound
        guard matched.upperBound < tail.count, matched.count < bytes.count else {
            let isUnderWay =
                lineStart == matched.lowerBound && !tail[matched].contains(0) && OtherWriter.of(file, at: path) != nil
            return isUnderWay ? lineStart : matched.upperBound
        }
        let lineEnd = tail[matched.upperBound...].firstIndex(of: .lineFeed) ?? tail.count
        guard !LastLine.parses(tail.slice(lineStart..<lineEnd)) else { return lineStart }
        // Another program's line follows directly, and may begin as this one would have gone on.
        return (lineStart...matched.upperBound).reversed().lazy.filter { tail[$0].isOpener }.prefix(64).first {
            LastLine.parses(tail.slice($0..<lineEnd))
        } ?? lineStart
    }

    /// Takes the lines out again. Where another program has written behind them, or may, they become spaces.
    func remove(on fileSystem: any FileSystem, hasBegun: Bool) throws {
        guard var range = try trace(hasBegun: hasBegun)?.range else { return }
        let file = try OpenFile(path: path)
        guard OtherWriter.of(file, at: path) != nil || FileStatus(path: path)?.size != range.upperBound else {
            return try fileSystem.truncate(path, to: range.lowerBound)
        }
        // A line break that they brought for the line before them still parts that from what follows.
        range = range.dropFirst(bytes.prefix(while: \.isWhitespace).count)
        try fileSystem.overwrite(
            path, at: range.lowerBound, with: Bytes([UInt8](repeating: .space, count: range.count)))
    }
}
