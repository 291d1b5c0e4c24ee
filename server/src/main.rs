fn main() -> std::process::ExitCode {
    flowdesk::cli::main()
}
