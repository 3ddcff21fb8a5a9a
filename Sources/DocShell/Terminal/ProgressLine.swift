import DocBase
import DocCore
import DocEngine
import DocOutput
import DocTerminal
import Synchronization

/// A line on a terminal that shows how far a statement has come, once it has lasted half a second.
final class ProgressLine: Sendable {
    private struct State {
        var nextDraw: Double = Clock.seconds + ProgressLine.delay
        var activity: String = ""
        var activityStart: Double = 0
        var isShown: Bool = false
    }

    private static let delay: Double = 0.5
    private static let interval: Double = 0.1
    private static let barWidth: Int = 16

    private let stream: Stream
    private let state: Mutex<State> = Mutex(State())

    init(on stream: Stream) {
        self.stream = stream
    }

    /// Takes the line away. It comes back if half a second passes with nothing else to show.
    func clear() {
        state.withLock { state in
            if state.isShown { stream.say("\r\u{1B}[K") }
            state.isShown = false
            state.nextDraw = Clock.seconds + Self.delay
        }
    }

    func update(_ progress: Progress) {
        state.withLock { state in
            let now = Clock.seconds
            if progress.activity != state.activity || (progress.done == 0 && progress.unit != .nothing) {
                (state.activity, state.activityStart) = (progress.activity, now)
            }
            guard now >= state.nextDraw else { return }
            (state.nextDraw, state.isShown) = (now + Self.interval, true)
            let text = Self.describe(progress, seconds: now - state.activityStart)
            stream.say("\r" + Display.cut(Display.escaped(text), to: (stream.size?.columns ?? 80) - 1) + "\u{1B}[K")
        }
    }

    func restart() {
        clear()
        state.withLock { $0.activity = "" }
    }

    private static func describe(_ progress: Progress, seconds: Double) -> String {
        func amount(_ count: Int) -> String { progress.unit == .bytes ? count.byteSize : count.grouped }
        let rate = seconds > 0.05 ? ", \(amount(Int(Double(progress.done) / seconds)))/s" : ""
        // The end of a path or URL says more than its start.
        let words = progress.activity.parts(separatedBy: " ")
        let isLong = progress.activity.count > 28 && progress.activity.includes("/")
        let activity = Display.cut(
            isLong ? "\(words[0]) …/\(Paths.name(of: progress.activity))" : progress.activity, to: 28)
        guard progress.unit != .nothing else { return "\(activity), \(Int(seconds)) s" }
        guard let total = progress.total, total > 0 else { return "\(activity) \(amount(progress.done))\(rate)" }
        let filled = min(progress.done, total) * barWidth / total
        let bar = String(repeating: "█", count: filled) + String(repeating: "░", count: barWidth - filled)
        return "\(activity) \(bar) \(amount(progress.done)) of \(amount(total))\(rate)"
    }
}
