// The order workflows of the TypeScript test worker, with the same variables and faults. See test/README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

var fault = os.Getenv("FAULT")

type order struct {
	Outage string
	Takes  int
	Queue  string
	Stays  bool
}

var warmUp = sync.OnceFunc(func() {
	milliseconds, _ := strconv.Atoi(os.Getenv("COLD_START"))
	time.Sleep(time.Duration(milliseconds) * time.Millisecond)
})

func charge(ctx context.Context, outage bool, takes int) error {
	switch {
	case outage || fault == "activity":
		return errors.New("the charge failed")
	case fault == "crash":
		os.Exit(1)
	case fault == "hang":
		<-ctx.Done()
		return ctx.Err()
	case fault == "slow":
		takes *= 16
	}
	warmUp()
	time.Sleep(time.Duration(takes) * time.Millisecond)
	return nil
}

func runCharge(ctx workflow.Context, input order) error {
	if fault == "lost-queue" {
		input.Queue = "nobody-polls"
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           input.Queue,
		StartToCloseTimeout: time.Hour,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 30 * time.Second},
	})
	name := "charge"
	if fault == "renamed" {
		name = "bill"
	}
	return workflow.ExecuteActivity(ctx, name, input.Outage == "activity", cmp.Or(input.Takes, 250)).Get(ctx, nil)
}

func runOrder(ctx workflow.Context, input order) error {
	if fault == "changed" {
		if err := workflow.Sleep(ctx, time.Millisecond); err != nil {
			return err
		}
	}
	if err := runCharge(ctx, input); err != nil {
		return err
	}
	if fault == "workflow" || input.Outage == "workflow" {
		return errors.New("the order failed")
	}
	return workflow.Await(ctx, func() bool { return !input.Stays })
}

// This SDK shows the fault `changed` to a query, and `renamed` only once the run has a task.
func idle(ctx workflow.Context) error {
	if err := runOrder(ctx, order{}); err != nil {
		return err
	}
	return workflow.Sleep(ctx, 24*time.Hour)
}

func crashWhenTold(path string) {
	for ; ; time.Sleep(200 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			os.Exit(1)
		}
	}
}

func main() {
	go crashWhenTold(os.Getenv("CRASH_FILE"))
	address := os.Getenv("TEMPORAL_ADDRESS")
	if address == "" {
		log.Fatal("TEMPORAL_ADDRESS is not set")
	}
	connection, err := client.Dial(client.Options{
		HostPort:  address,
		Namespace: os.Getenv("TEMPORAL_NAMESPACE"),
		Logger:    slog.Default(),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	version := worker.WorkerDeploymentVersion{
		DeploymentName: os.Getenv("TEMPORAL_DEPLOYMENT_NAME"),
		BuildID:        os.Getenv("TEMPORAL_WORKER_BUILD_ID"),
	}
	w := worker.New(connection, cmp.Or(os.Getenv("TASK_QUEUE"), version.DeploymentName), worker.Options{
		DeploymentOptions:     worker.DeploymentOptions{UseVersioning: true, Version: version},
		DisableWorkflowWorker: os.Getenv("ACTIVITIES_ONLY") != "",
		WorkerStopTimeout:     time.Second,
		// Otherwise the name "charge" would stand for "bill" on every build.
		DisableRegistrationAliasing: true,
	})
	w.RegisterActivity(charge)
	w.RegisterActivityWithOptions(charge, activity.RegisterOptions{Name: "bill"})
	if os.Getenv("ACTIVITIES_ONLY") == "" {
		register := func(run any, name string, behavior workflow.VersioningBehavior) {
			w.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: name, VersioningBehavior: behavior})
		}
		register(runOrder, "pinnedOrder", workflow.VersioningBehaviorPinned)
		register(runOrder, "autoUpgradeOrder", workflow.VersioningBehaviorAutoUpgrade)
		register(idle, "autoUpgradeIdle", workflow.VersioningBehaviorAutoUpgrade)
	}
	if err := w.Start(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("worker started")
	<-worker.InterruptCh()
	w.Stop()
}
